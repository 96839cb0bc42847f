package inventory

// ServiceName checks the name of a shuffle service that comes from a flag, as Load would.
func ServiceName(text string) (string, error) { return scalar(parseServiceName)(typed(text)) }
