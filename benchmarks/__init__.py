import os

# A cold cache is filled in place, so that no timing is of interpreted code or shares its core.
os.environ["HOMOTOPY_BACKGROUND_COMPILE"] = "0"
