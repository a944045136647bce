"""`python -m grader` is the `gradkit` command."""

from .cli import main

if __name__ == "__main__":
    main()
