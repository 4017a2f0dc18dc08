"""The console: a web page from which one person runs a session. Only `node` needs ROS."""


def main() -> int:
    """Run the node."""
    from copilot_nodes.console.node import ConsoleNode
    from copilot_nodes.node import run_node

    return run_node(ConsoleNode)
