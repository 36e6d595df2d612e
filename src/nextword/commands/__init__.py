"""The commands of `nextword.cli`, and the work behind each, imported only when it is called for."""
