"""`python -m workbench`, and the entry point of the frozen program."""

import multiprocessing
import os

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if "WORKBENCH_HELPER" in os.environ:
        from workbench.core.processes import serve

        serve()
    if "WORKBENCH_CHILD" in os.environ:
        from workbench.core import child

        child.serve()

    from workbench.cli import main

    main(prog_name="workbench")
