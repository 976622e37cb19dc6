"""What every stage shares: confusion networks, transcripts, ragged columns, errors, output."""
