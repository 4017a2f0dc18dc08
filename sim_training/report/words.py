"""How the report's keys read to a person."""

WAYS = {"unassisted": "without", "assisted": "with"}
CAUSES = {
    "force": "too much force",
    "drop": "dropped",
    "timeout": "out of time",
    "cross_thread": "cross-threaded",
}
