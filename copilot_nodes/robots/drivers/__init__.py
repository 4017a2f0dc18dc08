"""One module for each way of reaching a robot, with `connect(node, relocated) -> Robot`.

Any but `sim` returns `Hardware`. Only a simulator calls `relocated`, once it has moved its arm.
"""
