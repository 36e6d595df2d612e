"""The work behind each command of `nextword.cli`, imported only when it is called for."""
