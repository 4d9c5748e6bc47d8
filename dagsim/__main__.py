import sys

from dagsim.cli import main

sys.exit(main())
