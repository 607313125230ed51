"""The protocols, IPAR, and the result with its file."""

from ibplane.analysis._analyze import analyze, analyze_corpus as analyze_corpus, compare
from ibplane.analysis._information import Information, mutual_information
from ibplane.analysis._warnings import CLEAR_LEAD as CLEAR_LEAD
from ibplane.analysis.held_out._ranking import ranked_bits as ranked_bits
from ibplane.analysis.layers._analyze import analyze_layers
from ibplane.analysis.layers.recording._recorder import record_layers
from ibplane.analysis.results._columns import ColumnInformation
from ibplane.analysis.results._file import result_json as result_json
from ibplane.analysis.results._ipar import (
    Ipar,
    beyond_budget as beyond_budget,
    defined as defined,
    ipar,
    polyline as polyline,
    regions as regions,
    scored_line as scored_line,
)
from ibplane.analysis.results._layer_result import LayerResult
from ibplane.analysis.results._loading import load_result
from ibplane.analysis.results._recommend import (
    FEWEST_BYTES as FEWEST_BYTES,
    NEAREST as NEAREST,
    NOTICEABLE_SHARE as NOTICEABLE_SHARE,
    Recommendation,
    headline as headline,
    packed_bytes as packed_bytes,
)
from ibplane.analysis.results._result import (
    Curve,
    Documents,
    Interval as Interval,
    Leader,
    Plane,
    Rank,
    Reference,
    Result,
    Trajectory,
    Whole,
)
from ibplane.analysis.running._workers import both_at_once as both_at_once
from ibplane.analysis.search._analyze import analyze_search
from ibplane.analysis.search._result import (
    SearchChoice as SearchChoice,
    SearchCurve,
    SearchResult,
)

__all__ = [
    "ColumnInformation",
    "Curve",
    "Documents",
    "Information",
    "Ipar",
    "LayerResult",
    "Leader",
    "Plane",
    "Rank",
    "Recommendation",
    "Reference",
    "Result",
    "SearchCurve",
    "SearchResult",
    "Trajectory",
    "Whole",
    "analyze",
    "analyze_layers",
    "analyze_search",
    "compare",
    "ipar",
    "load_result",
    "mutual_information",
    "record_layers",
]
