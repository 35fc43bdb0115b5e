// Package compat holds only tests. They check that what the latest release's manual
// shows still works, and that the files of every release still open.
// "make compat" builds the binaries and runs the tests; without it they skip.
package compat
