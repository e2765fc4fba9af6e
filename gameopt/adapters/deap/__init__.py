"""Problems as DEAP toolboxes."""
