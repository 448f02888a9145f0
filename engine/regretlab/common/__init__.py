"""What every layer may use: checks of arguments, messages, paths and means with their errors."""
