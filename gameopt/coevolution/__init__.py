"""Match scheduling, opponent selection and halls of fame for coevolving problems."""
