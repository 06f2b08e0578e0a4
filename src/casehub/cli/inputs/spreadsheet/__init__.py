"""CSV as spreadsheets save it: `grid` splits it into cells, and `rows` makes inputs of them."""
