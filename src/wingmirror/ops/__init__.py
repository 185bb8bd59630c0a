"""What a dedicated server needs around it: settings, logs, metrics, a console, and Agones."""
