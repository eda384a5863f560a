"""Points and the score: `hawkeye` reads recorded matches, `replay` flies them again, and `accuracy` decodes them."""
