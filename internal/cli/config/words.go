package config

// Words splits a line as the file's command key does, and expands nothing. It is not ok if the line needs a shell.
func Words(line string) (words []string, ok bool) {
	words, err := splitWords(line)
	return words, err == nil
}
