"""A vision-language model, asked about numbered pictures."""
