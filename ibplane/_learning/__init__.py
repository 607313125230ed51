"""Models that learn a label from numbers, which decoders, references, schemes and classifiers share."""

from ibplane._learning._axes import principal_axes
from ibplane._learning._calibration import (
    Calibration,
    Pooled,
    blend,
    calibrate,
    smoothed_prior,
    softmax,
)
from ibplane._learning._discriminant import Discriminant, discriminants
from ibplane._learning._landmarks import LandmarkFeatures
from ibplane._learning._logistic import Logistic, tallies
from ibplane._learning._mixtures import Mixture, mixtures, shares_of
from ibplane._learning._probe import Probe, fit_probe
from ibplane._learning._ranges import Ranges, fit_ranges
from ibplane._learning._ranks import RankScores, without_wild_cells
from ibplane._learning._shape import Shape, boost_unrepeated, fit_shape
from ibplane._learning._spread import Spread
from ibplane._learning._storing import as_archive, from_archive
from ibplane._learning._table_bins import (
    Binning,
    binned,
    binnings,
    label_shares,
    main_directions,
    sums_by_bin,
)
from ibplane._learning._table_counts import Counts, association
from ibplane._learning._table_model import TableLearner, TableModel
from ibplane._learning._table_pairs import Pair, telling_pairs
from ibplane._learning._trees import Trees, boost
from ibplane._learning._views import canonical_variates, paired_views
