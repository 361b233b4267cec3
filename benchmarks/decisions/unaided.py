"""`cardmesh` with a matcher that selects nothing, so that its model gets no hint and no help."""

from unittest.mock import patch

from cardmesh.cli.app import main
from cardmesh.matcher import Matcher, Selection

if __name__ == "__main__":
    with patch.object(Matcher, "select", return_value=Selection((), (), False)):
        main()
