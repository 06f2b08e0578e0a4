"""What a case is: its commands, the facts in its log, and the state that they fold into."""
