"""The networks, their table of names, and the bundle that stores one."""
