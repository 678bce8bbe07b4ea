from .errors import AwsrelError as AwsrelError
from .errors import Busy as Busy
from .errors import Refused as Refused
from .graph_files.draw import draw as draw
from .graph_files.export import export as export
from .graph_files.files import Written as Written
from .job.run import run as run
from .job.status import Status as Status
from .job.status import status as status
from .job.summary import Summary as Summary
from .questions.diff import diff as diff
from .questions.find import find as find
from .questions.gaps import coverage as coverage
from .questions.gaps import dangling as dangling
from .questions.session import Answer as Answer
from .questions.tables import tables as tables
from .questions.unused import unused as unused
from .questions.walks import Impact as Impact
from .questions.walks import impact as impact
from .questions.walks import needs as needs
from .questions.walks import path as path
from .questions.walks import show as show
from .schema.install import upgrade as upgrade
from .schema.uninstall import Removal as Removal
from .schema.uninstall import uninstall as uninstall

__version__: str
