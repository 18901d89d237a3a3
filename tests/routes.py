"""Every way to run the tracker, chosen by name and not by what the process has loaded."""

from homotopy.compute import follow
from homotopy.engine.driver.proposal import Certified
from homotopy.engine.driver.routes import Decimals, DoubleDoubles, Exact, Floats
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare


def working_set(spare):
    return lambda system: Floats(system, 0 if system.is_gram else spare, True)


ROUTES = {
    "interpreted": lambda system: Floats(system, 0, False),
    "compiled": working_set(0),
    "working_set": working_set(1),
    "double_double": lambda system: DoubleDoubles(system, 0, True),
    "decimal": lambda system: Decimals(system, 0, False),
    "exact": Exact,
    "certified": Certified,
}
EXACT_ROUTES = ("exact", "certified")


def path_by(route, X, y=None, **options):
    """`compute_path`, starting on a route: a name, or a function of the system."""
    features, responses = prepare(X, y, Options(**options, exact=route in EXACT_ROUTES))
    return follow(features, responses, route=ROUTES.get(route, route)(features.system))
