"""The gate that asks for a beating heart."""
