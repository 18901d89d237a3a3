"""Compare many seeded problems with the oracle: `python -m tests.sweep 20000 [--options]`."""

import argparse

from tests.checks import assert_matches_oracle
from tests.oracle import Oracle
from tests.problems import degenerate, random_options
from tests.response_checks import assert_line_matches_oracle, degenerate_line
from tests.routes import ROUTES, path_by


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--options", action="store_true", help="add random options")
    parser.add_argument("--route", choices=ROUTES, default="compiled")
    parser.add_argument("--lines", action="store_true", help="move the response instead")
    arguments = parser.parse_args()
    failures = 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        X, y = degenerate(seed)
        options = random_options(seed, X) if arguments.options else {}
        try:
            if arguments.lines:
                assert_line_matches_oracle(*degenerate_line(seed))
                continue
            path = path_by(arguments.route, X, y, **options)
            assert_matches_oracle(path, Oracle.of(X, y, **options))
        except Exception as error:
            failures += 1
            print(f"seed {seed}: {error!r:.200}", flush=True)
    print(f"{arguments.count - failures} passed, {failures} failed")
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
