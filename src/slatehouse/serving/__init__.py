"""What is served: the live files, and their copies in files and servers."""
