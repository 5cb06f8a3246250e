"""Results to sections. Every sentence is made from the tables that its section hands over."""
