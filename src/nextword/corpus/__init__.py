"""From the files people have to normalised train, valid and test texts."""
