"""``python -m tests.windows [PYTEST ARGUMENTS]`` runs these tests on Windows, or elsewhere in Wine."""

import subprocess
import sys
from pathlib import Path

from tests.windows import wine

HERE = Path(__file__).parent
# The other tests' conftest.py needs POSIX.
PYTEST = ["-m", "pytest", "--confcutdir=tests/windows", "-o", "testpaths=tests/windows", "-n0", *sys.argv[1:]]

if sys.platform == "win32":
    sys.exit(subprocess.call([sys.executable, *PYTEST], cwd=HERE.parents[1]))
sys.exit(wine.run_python(PYTEST))
