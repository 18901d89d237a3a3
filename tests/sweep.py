"""Try many seeded problems: `python -m tests.sweep 20000`, against the oracle by default."""

import argparse
import time

from tests.checks import assert_matches_oracle
from tests.families import assert_sound, structured
from tests.oracle import Oracle
from tests.problems import degenerate, random_options
from tests.response_checks import assert_line_matches_oracle, degenerate_line
from tests.routes import ROUTES, path_by


def check(seed, arguments):
    if arguments.lines:
        assert_line_matches_oracle(*degenerate_line(seed))
    elif arguments.rows:
        assert_sound(*structured(seed, arguments.rows)[1:])
    else:
        X, y = degenerate(seed)
        options = random_options(seed, X) if arguments.options else {}
        assert_matches_oracle(path_by(arguments.route, X, y, **options), Oracle.of(X, y, **options))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--options", action="store_true", help="add random options")
    parser.add_argument("--route", choices=ROUTES, default="compiled")
    parser.add_argument("--lines", action="store_true", help="move the response instead")
    parser.add_argument("--rows", type=int, help="take structured designs of this size instead")
    arguments, failures = parser.parse_args(), 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        began = time.process_time()
        try:
            check(seed, arguments)
        except Exception as error:
            failures += 1
            kind = structured(seed, arguments.rows)[0] if arguments.rows else ""
            print(f"seed {seed}: {kind} {error!r:.200}", flush=True)
        if time.process_time() - began > 4:
            print(f"seed {seed}: {time.process_time() - began:.0f} s", flush=True)
    print(f"{arguments.count - failures} passed, {failures} failed")
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
