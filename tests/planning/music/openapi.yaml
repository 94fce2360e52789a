openapi: 3.1.0
info: {title: Music, version: "1"}
paths:
  /search:
    get:
      operationId: search
      summary: Search the catalogue
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - name: type
          in: query
          required: true
          explode: false
          schema: {type: array, items: {type: string, enum: [artist, album, track]}}
        - {name: limit, in: query, schema: {type: integer, default: 20}}
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  artists: {properties: {items: {type: array, items: {$ref: "#/components/schemas/Artist"}}}}
                  albums: {$ref: "#/components/schemas/Albums"}
                  tracks: {$ref: "#/components/schemas/Tracks"}
  /artists/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getArtist
      summary: Get an artist
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Artist"}}}}}
  /artists/{id}/albums:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getArtistAlbums
      summary: List the albums of an artist
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Albums"}}}}}
  /artists/{id}/followers:
    parameters: [$ref: "#/components/parameters/id"]
    put:
      operationId: followArtist
      summary: Follow an artist
      responses: {204: {description: Followed}}
  /albums/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getAlbum
      summary: Get an album
      responses:
        200:
          content:
            application/json:
              schema:
                allOf: [$ref: "#/components/schemas/Album", properties: {label: {type: string}, price: {type: number}}]
  /albums/{id}/tracks:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getAlbumTracks
      summary: List the tracks of an album
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Tracks"}}}}}
  /tracks/{id}/lyrics:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getLyrics
      summary: Get the lyrics of a track
      responses: {200: {content: {application/json: {example: {text: la la, language: en}}}}}
  /charts/bestselling:
    get:
      operationId: getBestselling
      summary: The bestselling records of the week
      responses:
        200:
          content:
            application/json:
              example: [{id: b1, name: Blue Hours, release_date: "2020-01-01", total_tracks: 9}]
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Artist:
      properties: {id: {type: string}, name: {type: string}, genres: {type: array}, country: {type: string}}
    Album:
      properties: {id: {type: string}, name: {type: string}, release_date: {type: string}, total_tracks: {type: integer}}
    Track:
      properties: {id: {type: string}, name: {type: string}, duration_ms: {type: integer}}
    Albums:
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Album"}}}
    Tracks:
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Track"}}}
