"""The `iadet` command starts here, so that Ctrl-C is quiet while the commands are still being imported."""

import sys

INTERRUPTED = 130


def main() -> None:
    try:
        from iadet import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
