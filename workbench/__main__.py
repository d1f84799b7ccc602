"""`python -m workbench`, and the entry point of the frozen program."""

import multiprocessing

if __name__ == "__main__":
    multiprocessing.freeze_support()

    from workbench.cli import main

    main(prog_name="workbench")
