"""Reads and writes users' text files: delimited tables, genomes and scores."""
