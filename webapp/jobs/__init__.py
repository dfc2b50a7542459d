"""The job queue. Other apps queue jobs here, and register the functions that do them."""
