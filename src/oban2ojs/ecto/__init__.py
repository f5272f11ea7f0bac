"""What Ecto makes of the application: its schemas, and the rows that its queries give."""
