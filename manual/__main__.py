import sys

from manual import links, site
from manual.pages import ROOT

if found := links.faults(ROOT) or site.build(ROOT):
    sys.exit("\n".join(found))
print(f"Open {site.BUILD}/site/index.html")
