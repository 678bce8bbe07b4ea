"""Finding the references in rows and resolving them to targets. Nothing here touches a database."""
