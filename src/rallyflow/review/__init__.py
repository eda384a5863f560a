"""The editor: a local server on which a person checks and corrects the events of a study's clips."""
