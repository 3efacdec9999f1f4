"""`python -m wavesmith` is the command that was installed with this module, wherever PATH leads."""

import os
import sys
from importlib.metadata import files

for file in files("wavesmith") or ():
    if file.name == "wavesmith":
        os.execv(str(file.locate()), ["wavesmith", *sys.argv[1:]])
sys.exit("wavesmith: error: this module was installed without its command")
