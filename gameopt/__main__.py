"""The entry point of `python -m gameopt`."""

from .cli import main

if __name__ == "__main__":
    main()
