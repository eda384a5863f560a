"""Train the event network, which finds bounces and hits, on simulated ball tracks."""
