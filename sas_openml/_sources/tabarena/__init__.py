"""Turn TabArena's stored predictions into matrices, with the features of their OpenML tasks."""
