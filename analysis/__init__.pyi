# The public names. lazy_loader reads this file, and so do editors and type checkers.
from .errors import InputError as InputError
from .errors import Unsupported as Unsupported
from .evaluation import evaluate as evaluate
from .offline.reading import read_ratings as read_ratings
from .planning.assign import assign as assign
from .planning.power import power as power
from .planning.recommend import recommend as recommend
from .planning.select import select as select
from .report.kit import write_kit as write_kit
from .report.offline import write_offline_report as write_offline_report
from .report.write import write_report as write_report
from .sharing.folder import share as share
from .stats.analyses.advice import advice as advice
from .stats.analyses.choices import choices as choices
from .stats.analyses.classical import classical_tests as classical_tests
from .stats.analyses.coding import coding_sheet as coding_sheet
from .stats.analyses.contrasts import contrasts as contrasts
from .stats.analyses.correlations import correlations as correlations
from .stats.analyses.descriptives import descriptives as descriptives
from .stats.analyses.design import design as design
from .stats.analyses.findings import findings as findings
from .stats.analyses.hypotheses import hypotheses as hypotheses
from .stats.analyses.impact import impact as impact
from .stats.analyses.ordinal import ordinal as ordinal
from .stats.analyses.participants import participants as participants
from .stats.analyses.paths import paths as paths
from .stats.analyses.perception import perception as perception
from .stats.analyses.preferences import preferences as preferences
from .stats.analyses.quadratic import quadratic as quadratic
from .stats.analyses.reliability import reliability as reliability
from .stats.analyses.themes import themes as themes
from .study.load import Study as Study
from .study.load import example_study as example_study
from .study.load import load_study as load_study

__version__: str
