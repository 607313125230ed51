"""Information from plain arrays, in bits."""

from ibplane.estimators._critics import (
    LARGEST_BLOCK as LARGEST_BLOCK,
    pair_ratios as pair_ratios,
    pooling_weights as pooling_weights,
)
from ibplane.estimators._held_out import (
    DECODER_ROWS as DECODER_ROWS,
    HeldOutEstimate,
    estimate_held_out as estimate_held_out,
    fit_decoder as fit_decoder,
    held_out_information,
    held_out_lengths as held_out_lengths,
)
from ibplane.estimators.codes._codes import (
    Code as Code,
    Codes as Codes,
    as_codes as as_codes,
    ids_of as ids_of,
    row_hashes as row_hashes,
    whole_numbers as whole_numbers,
)
from ibplane.estimators.complexity._stored_size import (
    fits_stored_bits as fits_stored_bits,
    stored_bits_warning as stored_bits_warning,
)
from ibplane.estimators.plugin._binned import (
    Bins as Bins,
    PatternCounter as PatternCounter,
    extents as extents,
)
from ibplane.estimators.plugin._corrections import CORRECTIONS as CORRECTIONS
from ibplane.estimators.plugin._counting import (
    counted_information,
    entropy,
    entropy_of as entropy_of,
    information_of as information_of,
)
from ibplane.estimators.plugin._kde import KdeEstimate, estimate_kde as estimate_kde, kde_information
from ibplane.estimators.plugin._pairwise import pairwise_information as pairwise_information
from ibplane.estimators.relevance._blend import (
    BlendedDecoder as BlendedDecoder,
    restore_decoder as restore_decoder,
)
from ibplane.estimators.relevance._whole import fit_whole as fit_whole

__all__ = [
    "HeldOutEstimate",
    "KdeEstimate",
    "counted_information",
    "entropy",
    "held_out_information",
    "kde_information",
]
