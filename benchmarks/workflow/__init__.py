"""The workflow as a whole: the `cost` of long `videos` and of many rows, and its `reliability` after any `history`."""
