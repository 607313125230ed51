"""The typer: what each column of a file or a frame holds, judged by its content."""
