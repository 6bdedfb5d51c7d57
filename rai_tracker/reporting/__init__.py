"""Tables, pictures and the HTML report, from records alone."""
