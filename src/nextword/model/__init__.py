"""The network, the device it runs on and the folder it is kept in."""
