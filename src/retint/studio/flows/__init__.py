"""One module for each tab. Every request carries its whole recipe, so no order of calls is assumed."""
