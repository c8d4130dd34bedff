package say

import "regexp"

// terminalCode matches the escape sequences of ECMA-48: those with parameters, such as colours; strings, such as
// links and titles; and the short ones.
var terminalCode = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])`)

// Uncoloured drops from a program's output the codes that were meant for a terminal.
func Uncoloured(output string) string { return terminalCode.ReplaceAllString(output, "") }
